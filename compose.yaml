name: ketfolio

services:
  ketfolio:
    build: .
    restart: unless-stopped
    init: true
    env_file:
      - path: .env # keys and notification URLs, one NAME=value to a line
        required: false
    volumes:
      - home:/data
    ports:
      - 127.0.0.1:8642:8642 # the dashboard has no login, so only this machine may reach it
    read_only: true
    tmpfs:
      - /tmp
    shm_size: 256m # training's worker processes share their weights here
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    logging:
      driver: json-file
      options:
        max-size: 10m
        max-file: "3"

volumes:
  home:
