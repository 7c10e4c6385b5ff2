apiVersion: v1
kind: Namespace
metadata:
  name: store # each overlay's `namespace` renames it
