package inputs_test

import (
	"fmt"
	"testing/fstest"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func ExampleSchema_Resolve() {
	schema, _ := inputs.FromTerraform(fstest.MapFS{"variables.tf": {Data: []byte(`
		variable "hosts" { type = list(string) }
		variable "port" { default = 22 }
	`)}}, ".")

	values, faults := schema.Resolve([]inputs.Value{inputs.Text("hosts", "a,b"), inputs.Text("prot", "2222")})
	fmt.Printf("%s %s\n%s\n", values["hosts"], values["port"], faults)
	// Output:
	// ["a","b"] 22
	// unknown input "prot" (did you mean "port"?)
}
