# This runs several replicas behind nginx:
# GESTUREWIRE_TOKEN=... docker compose -f deploy/docker-compose.yml up --build
name: gesturewire-replicas
services:
  gesturewire:
    build: ..
    deploy:
      replicas: ${REPLICAS:-2}
    environment:
      GESTUREWIRE_TOKEN: ${GESTUREWIRE_TOKEN:?the replicas must share one token}
      GESTUREWIRE_LOG_FORMAT: json
      GESTUREWIRE_PROCESSES: "1"
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &bounded
      driver: local
  nginx:
    image: nginx:1.28-alpine
    user: nginx
    entrypoint: [nginx, -e, stderr, -c, /config/nginx.conf, -g, "daemon off;"]
    depends_on: [gesturewire]
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - ./nginx:/config:ro
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: *bounded
