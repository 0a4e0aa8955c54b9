//go:build full

package oneform_test

const full = true
