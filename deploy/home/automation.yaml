alias: Swipe to toggle the lamp
triggers:
  - trigger: state
    entity_id: event.lounge_gesture
    # Without these two lines, the last gesture would act again whenever the camera came back.
    not_from: unavailable
    not_to: unavailable
conditions:
  - condition: template
    value_template: "{{ trigger.to_state.attributes.event_type == 'swipe_left' }}"
actions:
  - action: homeassistant.toggle
    target:
      entity_id: light.lamp
