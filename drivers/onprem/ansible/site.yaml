---
# An import is resolved before any inventory is read, so the deployment is told
# by an input that only it has. That way a missing collection fails the syntax
# check, which runs before anything is created, and "ssh" never needs one.
- name: Run the deployment's playbook
  ansible.builtin.import_playbook: >-
    {{ 'opennebula.deploy.main' if 'vm_interface' in user_inputs | default({}) else 'prepare.yaml' }}
