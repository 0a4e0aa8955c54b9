package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
)

type image struct{ api *client }

func (*image) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "mycloud_image"
}

func (*image) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{"latest": schema.StringAttribute{Computed: true}}}
}

func (i *image) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	i.api, _ = req.ProviderData.(*client)
}

func (i *image) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	var data struct {
		Latest string `tfsdk:"latest" json:"latest"`
	}
	if err := i.api.call(ctx, http.MethodGet, "/image", nil, &data); err != nil {
		resp.Diagnostics.AddError("Cannot read the image", err.Error())
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, data)...)
}
