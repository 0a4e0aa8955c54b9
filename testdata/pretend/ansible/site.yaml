- name: Configure the hosts
  hosts: node
  gather_facts: false
  tags: always
  tasks:
    - name: Check the disk
      ansible.builtin.assert:
        that: (lookup('env', 'WORK') ~ '/disk-full') is not exists
        fail_msg: the disk is full
        quiet: true
