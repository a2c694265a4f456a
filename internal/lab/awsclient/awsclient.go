// Package awsclient builds AWS clients that can only talk to an emulator.
//
// It never loads a default configuration, which would read the user's
// credentials and call the instance metadata address.
package awsclient

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

const region = "us-east-1"

var credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
	return aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
})

// Clients holds a client for each service that the lab uses.
type Clients struct {
	KMS *kms.Client
	IAM *iam.Client
	S3  *s3.Client
}

// New returns clients for the emulator at endpoint. A nil retryer gives each
// the AWS SDK's default, which sends a request up to three times.
func New(endpoint string, retryer aws.Retryer) *Clients { return NewOver(nil, endpoint, retryer) }

// NewOver is like [New], for clients that send their requests through client. Nil
// means the AWS SDK's default.
func NewOver(client aws.HTTPClient, endpoint string, retryer aws.Retryer) *Clients {
	return &Clients{
		KMS: kms.New(kms.Options{BaseEndpoint: &endpoint, Region: region, Credentials: credentials, HTTPClient: client, Retryer: retryer}),
		IAM: iam.New(iam.Options{BaseEndpoint: &endpoint, Region: region, Credentials: credentials, HTTPClient: client, Retryer: retryer}),
		S3:  s3.New(s3.Options{BaseEndpoint: &endpoint, Region: region, Credentials: credentials, HTTPClient: client, Retryer: retryer, UsePathStyle: true}),
	}
}

// HasCode reports whether err is an AWS error with one of the codes.
func HasCode(err error, codes ...string) bool {
	var api smithy.APIError
	return errors.As(err, &api) && slices.Contains(codes, api.ErrorCode())
}
