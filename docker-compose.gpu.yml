# This adds an NVIDIA GPU to docker-compose.yml:
# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build
services:
  gesturewire:
    build:
      args:
        EXTRAS: "[gpu]"
    environment:
      GESTUREWIRE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
