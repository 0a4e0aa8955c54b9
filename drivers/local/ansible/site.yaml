---
- name: Configure the hosts
  hosts: node
  gather_facts: false
  tags: always
  tasks:
    - name: Write the greeting
      ansible.builtin.copy:
        dest: "{{ home }}/motd"
        content: "{{ greeting }} from {{ inventory_hostname }} of {{ provision_name }}\n"
        mode: "0644"
