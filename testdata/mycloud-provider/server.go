package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type server struct{ api *client }

// serverData is both the resource's state and the API's message.
type serverData struct {
	ID       string            `tfsdk:"id"        json:"id"`
	IP       string            `tfsdk:"ip"        json:"ip"`
	Image    string            `tfsdk:"image"     json:"image"`
	Name     *string           `tfsdk:"name"      json:"name"`
	Tags     map[string]string `tfsdk:"tags"      json:"tags"`
	UserData *string           `tfsdk:"user_data" json:"user_data"`
}

func computed() schema.Attribute {
	return schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}}
}

func forcesReplacement() schema.Attribute {
	return schema.StringAttribute{Required: true, PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()}}
}

func (*server) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "mycloud_server"
}

func (*server) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"id":        computed(),
		"ip":        computed(),
		"image":     forcesReplacement(),
		"name":      schema.StringAttribute{Optional: true},
		"tags":      schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"user_data": schema.StringAttribute{Optional: true, Sensitive: true},
	}}
}

func (s *server) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	s.api, _ = req.ProviderData.(*client)
}

func (s *server) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics = s.write(ctx, http.MethodPost, req.Plan, &resp.State)
}

func (s *server) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics = s.write(ctx, http.MethodPut, req.Plan, &resp.State)
}

func (s *server) write(ctx context.Context, method string, plan tfsdk.Plan, state *tfsdk.State) diag.Diagnostics {
	var planned struct {
		ID       types.String      `tfsdk:"id"`
		IP       types.String      `tfsdk:"ip"`
		Image    string            `tfsdk:"image"`
		Name     *string           `tfsdk:"name"`
		Tags     map[string]string `tfsdk:"tags"`
		UserData *string           `tfsdk:"user_data"`
	}
	if faults := plan.Get(ctx, &planned); faults.HasError() {
		return faults
	}
	path, summary := "/servers", "Cannot create the server"
	if method == http.MethodPut {
		path, summary = "/servers/"+planned.ID.ValueString(), "Cannot update the server"
	}
	data := serverData{Image: planned.Image, Name: planned.Name, Tags: planned.Tags, UserData: planned.UserData}
	if err := s.api.call(ctx, method, path, data, &data); err != nil {
		return diag.Diagnostics{diag.NewErrorDiagnostic(summary, err.Error())}
	}
	return state.Set(ctx, data)
}

func (s *server) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var known, found serverData
	if resp.Diagnostics.Append(req.State.Get(ctx, &known)...); resp.Diagnostics.HasError() {
		return
	}
	switch err := s.api.call(ctx, http.MethodGet, "/servers/"+known.ID, nil, &found); {
	case errors.Is(err, errNotFound):
		resp.State.RemoveResource(ctx)
	case err != nil:
		resp.Diagnostics.AddError("Cannot read the server", err.Error())
	default:
		resp.Diagnostics.Append(resp.State.Set(ctx, found)...)
	}
}

func (s *server) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var known serverData
	if resp.Diagnostics.Append(req.State.Get(ctx, &known)...); resp.Diagnostics.HasError() {
		return
	}
	if err := s.api.remove(ctx, "/servers/"+known.ID); err != nil {
		resp.Diagnostics.AddError("Cannot delete the server", err.Error())
	}
}
