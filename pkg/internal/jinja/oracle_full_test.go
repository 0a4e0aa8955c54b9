//go:build full

package jinja

import "testing"

func TestAgreesWithJinja2AtLength(t *testing.T) { agree(t, expressionSamples(30000)) }
