apiVersion: v1
kind: Service
metadata:
  name: gesturewire
spec:
  selector: { app: gesturewire }
  ports:
    - { name: http, port: 8000, targetPort: http }
