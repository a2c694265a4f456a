package main

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/retry"
)

const trustNobody = `{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Principal":"*","Action":"sts:AssumeRole"}]}`

func roleResource() *schema.Resource {
	return &schema.Resource{
		Schema:        oneString("name"),
		CreateContext: createRole,
		ReadContext:   readRole,
		DeleteContext: deleteRole,
	}
}

func createRole(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c, name := meta.(*cloud), d.Get("name").(string)
	_, err := create(ctx, c, func() (*iam.CreateRoleOutput, error) {
		return c.IAM.CreateRole(ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: aws.String(trustNobody)})
	})
	if err != nil {
		return diag.Errorf("creating IAM role %q: %s", name, err)
	}
	d.SetId(name)

	conf := &retry.StateChangeConf{
		Target:                    []string{"visible"},
		ContinuousTargetOccurence: 2,
		Timeout:                   d.Timeout(schema.TimeoutCreate),
		Refresh: func() (any, string, error) {
			// Like many a Refresh that is older than contexts, this one cannot be interrupted.
			out, err := c.IAM.GetRole(context.WithoutCancel(ctx), &iam.GetRoleInput{RoleName: &name})
			if awsclient.HasCode(err, "NoSuchEntity") {
				return nil, "", nil
			}
			return out, "visible", err
		},
	}
	if _, err := conf.WaitForStateContext(ctx); err != nil {
		return diag.Errorf("waiting for IAM role %q: %s", name, err)
	}
	return nil
}

func readRole(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	_, err := meta.(*cloud).IAM.GetRole(ctx, &iam.GetRoleInput{RoleName: aws.String(d.Id())})
	if awsclient.HasCode(err, "NoSuchEntity") {
		d.SetId("")
	} else if err != nil {
		return diag.Errorf("reading IAM role %q: %s", d.Id(), err)
	}
	return nil
}

func deleteRole(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	_, err := meta.(*cloud).IAM.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: aws.String(d.Id())})
	if err != nil && !awsclient.HasCode(err, "NoSuchEntity") {
		return diag.Errorf("deleting IAM role %q: %s", d.Id(), err)
	}
	return nil
}
