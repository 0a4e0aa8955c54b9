# OneForm needs this file. The inventory itself comes from templates/.
plugin: opennebula_form
