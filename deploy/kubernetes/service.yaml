apiVersion: v1
kind: Service
metadata:
  name: waypost
  labels: {app.kubernetes.io/name: waypost}
spec:
  selector: {app.kubernetes.io/name: waypost}
  ports:
    - {name: callbacks, port: 8080, targetPort: callbacks}
    - {name: admin, port: 8081, targetPort: admin}
