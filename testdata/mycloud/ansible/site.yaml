- name: Greet the servers
  hosts: all
  gather_facts: false
  tags: always
  tasks:
    - name: Name the zone
      ansible.builtin.debug:
        msg: "{{ inventory_hostname }} is in {{ zone }}"
