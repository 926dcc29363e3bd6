# A camera file in its first format.
cameras:
  lounge: &indoors
    source: rtsp://viewer:${LOUNGE_PASSWORD}@camera.local:554/live
    wake: stop
    awake_ms: 8000
    gestures: [swipe_left, swipe_right, thumb_up]
    thresholds: {thumb_up: 0.9}
    region: [0.25, 0, 0.5, 1]
    max_people: 2
  hall:
    <<: *indoors
    source: http://hall.local/video
    rotation: 90
    mirrored: true
    clock: arrival
  desk:
    source: 0
    wake: null
    model: hands
    threshold: 0.8
    smoothing_ms: 100
    cooldown_ms: 2000
  porch:
    source: /dev/video2
    url: wss://gestures.local:8000
    token: ${SERVER_TOKEN}
  garage: rtsp://garage.local/live
mqtt:
  host: broker.local
  port: 8883
  tls: true
  username: home
  password: ${MQTT_PASSWORD}
  topic_prefix: home/gestures
  discovery: true
  discovery_prefix: homeassistant
webhooks:
  - url: https://automation.local/gesture
    headers: {Authorization: Bearer ${HOOK_TOKEN}}
    types: [gesture, attention]
    probe: false
  - http://127.0.0.1:8123/api/webhook/gesture
