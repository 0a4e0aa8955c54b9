plugin: opennebula_form
