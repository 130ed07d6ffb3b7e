apiVersion: v1
type: postrenderer/v1
name: remit
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: remit
      args: [render]
