- name: Configure
  hosts: node
  gather_facts: false
  tags: always
  tasks:
    - name: Pass unless told to fail
      ansible.builtin.assert:
        that: (broken_dir ~ '/' ~ inventory_hostname) is not exists
        fail_msg: "{{ inventory_hostname }} is broken, with {{ user_inputs.user_data }}"
