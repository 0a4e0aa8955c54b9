---
- name: Prepare the machines
  hosts: node
  gather_facts: false
  tags: always
  tasks:
    - name: Check that Ansible can work here
      ansible.builtin.ping:

    - name: Create the SSH directory
      ansible.builtin.file:
        path: ~/.ssh
        state: directory
        mode: "0700"
      when: onprem_authorized_keys | length > 0

    - name: Authorize the keys
      ansible.builtin.lineinfile:
        path: ~/.ssh/authorized_keys
        line: "{{ item | trim }}"
        create: true
        mode: "0600"
      loop: "{{ onprem_authorized_keys }}"
      when: onprem_authorized_keys | length > 0

    - name: Install the packages
      become: "{{ onprem_become }}"
      when: onprem_packages | length > 0
      block:
        - name: Find the package manager
          ansible.builtin.setup:
            gather_subset: ["!all", "!min", pkg_mgr]

        # A freshly installed Debian or Ubuntu has no package lists.
        - name: Refresh the package lists
          ansible.builtin.apt:
            update_cache: true
            cache_valid_time: 3600
          when: ansible_facts.pkg_mgr == "apt"

        - name: Install the packages
          ansible.builtin.package:
            name: "{{ onprem_packages }}"
            state: present

    - name: Run the setup script
      become: "{{ onprem_become }}"
      ansible.builtin.shell:
        cmd: "set -e\n{{ onprem_setup_script }}"
      when: onprem_setup_script | length > 0
