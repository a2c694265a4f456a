package main

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/retry"
)

func keyResource() *schema.Resource {
	return &schema.Resource{
		Schema:        oneString("description"),
		Timeouts:      createTimeout(),
		CreateContext: createKey,
		ReadContext:   readKey,
		DeleteContext: deleteKey,
	}
}

func createKey(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c, description := meta.(*cloud), d.Get("description").(string)
	out, err := create(ctx, c, func() (*kms.CreateKeyOutput, error) {
		return c.KMS.CreateKey(ctx, &kms.CreateKeyInput{Description: &description})
	})
	if err != nil {
		return diag.Errorf("creating KMS key: %s", err)
	}
	id := aws.ToString(out.KeyMetadata.KeyId)
	d.SetId(id)

	conf := &retry.StateChangeConf{
		Target:     []string{string(types.KeyStateEnabled)},
		Timeout:    d.Timeout(schema.TimeoutCreate),
		MinTimeout: 500 * time.Millisecond,
		Refresh: func() (any, string, error) {
			key, err := findKey(ctx, c, id)
			if key == nil {
				return nil, "", err
			}
			return key, string(key.KeyState), nil
		},
	}
	if _, err := conf.WaitForStateContext(ctx); err != nil {
		return diag.Errorf("waiting for KMS key %s: %s", id, err)
	}
	return nil
}

func readKey(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	key, err := findKey(ctx, meta.(*cloud), d.Id())
	if err != nil {
		return diag.Errorf("reading KMS key %s: %s", d.Id(), err)
	}
	if key == nil || key.KeyState == types.KeyStatePendingDeletion {
		d.SetId("")
		return nil
	}
	return diag.FromErr(d.Set("description", key.Description))
}

func deleteKey(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	_, err := meta.(*cloud).KMS.ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: aws.String(d.Id())})
	if err != nil && !awsclient.HasCode(err, "NotFoundException") {
		return diag.Errorf("deleting KMS key %s: %s", d.Id(), err)
	}
	return nil
}

// findKey returns nil and no error if there is no such key.
func findKey(ctx context.Context, c *cloud, id string) (*types.KeyMetadata, error) {
	out, err := c.KMS.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &id})
	if awsclient.HasCode(err, "NotFoundException") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return out.KeyMetadata, nil
}
