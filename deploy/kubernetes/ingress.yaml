# Only callbacks come in from outside. Channels that poll or hold a socket need no ingress.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: waypost
spec:
  tls:
    - hosts: [bot.example.com]
      secretName: waypost-tls
  rules:
    - host: bot.example.com
      http:
        paths:
          - path: /callbacks
            pathType: Prefix
            backend:
              service:
                name: waypost
                port: {name: callbacks}
