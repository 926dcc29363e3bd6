cameras:
  lounge:
    source: rtsp://viewer:${LOUNGE_PASSWORD}@camera.local/live
mqtt:
  host: ${MQTT_HOST}
  username: home
  password: ${MQTT_PASSWORD}
