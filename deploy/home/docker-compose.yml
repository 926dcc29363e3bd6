# This runs the cameras in cameras.yaml beside a Mosquitto broker. Put MQTT_PASSWORD and the cameras' passwords in .env.
name: gesturewire-home
services:
  gesturewire:
    build: ../..
    command: [watch, /config/cameras.yaml]
    env_file: .env
    environment:
      MQTT_HOST: mosquitto
    volumes:
      - ./cameras.yaml:/config/cameras.yaml:ro
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &bounded
      driver: local
  mosquitto:
    image: eclipse-mosquitto:2
    user: mosquitto
    entrypoint: [sh, -c]
    command:
      - >-
        umask 077 && echo "home:$$MQTT_PASSWORD" > /tmp/passwords && mosquitto_passwd -U /tmp/passwords
        && exec mosquitto -c /config/mosquitto.conf
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?choose a password for the broker, and put it in .env}
    ports:
      # Set MQTT_BIND to this machine's address on the network if Home Assistant runs elsewhere.
      - "${MQTT_BIND:-127.0.0.1}:1883:1883"
    volumes:
      - ./mosquitto.conf:/config/mosquitto.conf:ro
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: *bounded
