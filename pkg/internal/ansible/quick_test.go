//go:build !full

package ansible_test

// full makes every case run under each installed Ansible.
const full = false
