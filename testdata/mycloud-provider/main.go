// Command terraform-provider-mycloud is a Terraform provider for the cloud that
// package testrig serves on loopback.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
)

func main() {
	create := func() provider.Provider { return mycloud{} }
	if err := providerserver.Serve(context.Background(), create, providerserver.ServeOpts{Address: "example.com/test/mycloud"}); err != nil {
		log.Fatal(err)
	}
}
