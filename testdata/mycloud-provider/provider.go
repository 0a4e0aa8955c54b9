package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type mycloud struct{}

func (mycloud) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "mycloud"
}

func (mycloud) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"endpoint": schema.StringAttribute{Required: true},
		"api_key":  schema.StringAttribute{Required: true, Sensitive: true},
		"region":   schema.StringAttribute{Optional: true},
	}}
}

// Configure tries the key, so that a wrong one fails the plan.
func (mycloud) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		Endpoint types.String `tfsdk:"endpoint"`
		APIKey   types.String `tfsdk:"api_key"`
		Region   types.String `tfsdk:"region"`
	}
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	api := &client{endpoint: config.Endpoint.ValueString(), key: config.APIKey.ValueString(), region: config.Region.ValueString()}
	if err := api.call(ctx, http.MethodGet, "/account", nil, nil); err != nil {
		resp.Diagnostics.AddError("Cannot sign in to mycloud", err.Error())
		return
	}
	resp.ResourceData, resp.DataSourceData = api, api
}

func (mycloud) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &server{} },
		func() resource.Resource { return &disk{} },
	}
}

func (mycloud) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return &image{} }}
}
