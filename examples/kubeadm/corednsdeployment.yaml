# A patch for kubeadm's --patches directory, where the file's name says what it patches. It mounts the
# ConfigMap coredns-custom, for a Corefile with the line "import /etc/coredns-custom/*.server".
spec:
  template:
    spec:
      containers:
        - name: coredns
          volumeMounts:
            - {name: custom, mountPath: /etc/coredns-custom, readOnly: true}
      volumes:
        - name: custom
          configMap: {name: coredns-custom, optional: true}
