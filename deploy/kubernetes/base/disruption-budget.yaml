apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gesturewire
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: gesturewire }
