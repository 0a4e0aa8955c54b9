---
- name: Prepare the instances
  hosts: node
  gather_facts: false
  tags: always
  tasks:
    # SSH answers while the first boot still sets up disks and package sources.
    # Status 2 means that it finished with warnings.
    - name: Wait for the first boot to finish
      become: true
      ansible.builtin.shell:
        cmd: if command -v cloud-init; then timeout 900 cloud-init status --wait --long; fi
      register: first_boot
      changed_when: false
      failed_when: first_boot.rc not in [0, 2]

    - name: Authorize the current key
      ansible.builtin.lineinfile:
        path: ~/.ssh/authorized_keys
        line: "{{ aws_public_key | trim }}"
        search_string: "{{ aws_public_key.split()[1] }}"
        create: true
        mode: "0600"

    - name: Install the packages
      become: true
      when: aws_packages | length > 0
      block:
        - name: Find the package manager
          ansible.builtin.setup:
            gather_subset: ["!all", "!min", pkg_mgr]

        # Debian's and Ubuntu's images have no package lists.
        - name: Refresh the package lists
          ansible.builtin.apt:
            update_cache: true
          changed_when: false
          when: ansible_facts.pkg_mgr == "apt"

        - name: Install the packages
          ansible.builtin.package:
            name: "{{ aws_packages }}"
            state: present

    - name: Run the setup script
      become: true
      ansible.builtin.shell:
        cmd: "set -e\n{{ aws_setup_script }}"
      when: aws_setup_script | length > 0
