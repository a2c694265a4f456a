package main

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/retry"
)

func bucketResource() *schema.Resource {
	return &schema.Resource{
		Schema:        oneString("name"),
		Timeouts:      createTimeout(),
		CreateContext: createBucket,
		ReadContext:   readBucket,
		DeleteContext: deleteBucket,
	}
}

func createBucket(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c, name := meta.(*cloud), d.Get("name").(string)
	_, err := create(ctx, c, func() (*s3.CreateBucketOutput, error) {
		return c.S3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name})
	})
	if err != nil {
		return diag.Errorf("creating S3 bucket %q: %s", name, err)
	}
	d.SetId(name)

	// Absence is a pending state rather than a nil result, which would not
	// restart the count of sightings.
	conf := &retry.StateChangeConf{
		Pending:                   []string{"absent"},
		Target:                    []string{"visible"},
		ContinuousTargetOccurence: 3,
		Timeout:                   d.Timeout(schema.TimeoutCreate),
		PollInterval:              500 * time.Millisecond,
		Refresh: func() (any, string, error) {
			exists, err := bucketExists(ctx, c, name)
			if !exists {
				return name, "absent", err
			}
			return name, "visible", nil
		},
	}
	if _, err := conf.WaitForStateContext(ctx); err != nil {
		return diag.Errorf("waiting for S3 bucket %q: %s", name, err)
	}
	return nil
}

func readBucket(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	exists, err := bucketExists(ctx, meta.(*cloud), d.Id())
	if err != nil {
		return diag.Errorf("reading S3 bucket %q: %s", d.Id(), err)
	}
	if !exists {
		d.SetId("")
	}
	return nil
}

func deleteBucket(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	_, err := meta.(*cloud).S3.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: aws.String(d.Id())})
	if err != nil && !awsclient.HasCode(err, "NoSuchBucket") {
		return diag.Errorf("deleting S3 bucket %q: %s", d.Id(), err)
	}
	return nil
}

func bucketExists(ctx context.Context, c *cloud, name string) (bool, error) {
	_, err := c.S3.GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: &name})
	if awsclient.HasCode(err, "NoSuchBucket") {
		return false, nil
	}
	return err == nil, err
}
