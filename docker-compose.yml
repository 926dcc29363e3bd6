services:
  gesturewire:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      # If this is not set, the server makes a token at each start and prints a link that includes it.
      GESTUREWIRE_TOKEN: ${GESTUREWIRE_TOKEN:-}
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local # This driver rotates its logs, and the default one does not.
