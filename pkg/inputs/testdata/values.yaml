token: |
  line one
  line two
label: edge
oneform_hosts: 3
backups: false
disks:
  - mount: /café
    size: 2.5
  - mount: /b
tags:
  country: no
  version: 1.10
  url: http://a/#b
