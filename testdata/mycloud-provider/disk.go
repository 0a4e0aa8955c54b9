package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

type disk struct{ api *client }

// diskData is both the resource's state and the API's message.
type diskData struct {
	ID       string `tfsdk:"id"        json:"id"`
	ServerID string `tfsdk:"server_id" json:"server_id"`
}

func (*disk) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "mycloud_disk"
}

func (*disk) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{"id": computed(), "server_id": forcesReplacement()}}
}

func (d *disk) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	d.api, _ = req.ProviderData.(*client)
}

func (d *disk) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var data diskData
	if resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("server_id"), &data.ServerID)...); resp.Diagnostics.HasError() {
		return
	}
	if err := d.api.call(ctx, http.MethodPost, "/disks", data, &data); err != nil {
		resp.Diagnostics.AddError("Cannot create the disk", err.Error())
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, data)...)
}

func (d *disk) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var known diskData
	if resp.Diagnostics.Append(req.State.Get(ctx, &known)...); resp.Diagnostics.HasError() {
		return
	}
	switch err := d.api.call(ctx, http.MethodGet, "/disks/"+known.ID, nil, nil); {
	case errors.Is(err, errNotFound):
		resp.State.RemoveResource(ctx)
	case err != nil:
		resp.Diagnostics.AddError("Cannot read the disk", err.Error())
	}
}

func (*disk) Update(_ context.Context, _ resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.AddError("Cannot update the disk", "Every change replaces a disk.")
}

func (d *disk) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var known diskData
	if resp.Diagnostics.Append(req.State.Get(ctx, &known)...); resp.Diagnostics.HasError() {
		return
	}
	if err := d.api.remove(ctx, "/disks/"+known.ID); err != nil {
		resp.Diagnostics.AddError("Cannot delete the disk", err.Error())
	}
}
