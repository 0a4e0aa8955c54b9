# This playbook runs once the hosts exist, and again when they change.
- name: Configure the hosts
  hosts: node
  gather_facts: false
  # Ansible runs with --tags, so a play needs this tag or one of the deployment's.
  tags: always
  tasks:
    - name: Reach the host
      ansible.builtin.ping:

    - name: Greet the host
      ansible.builtin.debug:
        msg: "{{ greeting }}, {{ inventory_hostname }} at {{ ansible_host }}"
