//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/internal/lab/faultproxy"
	"github.com/settle/settle/waiter"
)

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

// startMoto starts the AWS emulator on a port of its own choice.
func startMoto() (url string, stop func(), err error) {
	log, err := os.Create(filepath.Join(rig.dir, "moto.log"))
	if err != nil {
		return "", nil, err
	}
	defer log.Close()

	cmd := exec.Command("moto_server", "-H", "127.0.0.1", "-p", "0")
	cmd.Env = environ(rig.dir)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	alive, exited := context.WithCancelCause(context.Background())
	go func() { exited(fmt.Errorf("moto_server exited: %w", cmd.Wait())) }()
	stop = func() {
		_ = cmd.Process.Kill() // fails only if it has exited
		<-alive.Done()
	}

	var output []byte
	url, err = waiter.Get(alive, waiter.Policy{Timeout: 2 * time.Minute, Backoff: waiter.Constant(100 * time.Millisecond)},
		func(context.Context) (string, error) {
			output, _ = os.ReadFile(log.Name()) // an unreadable log names no port
			if m := listening.FindSubmatch(output); m != nil {
				return string(m[1]), nil
			}
			return "", waiter.Retryable(errors.New("it has named no port"))
		})
	if err == nil {
		// moto loads a service on first use, which no test's timeout should pay for.
		warmUp := openAccount(url)
		defer warmUp.Close()
		_, err = warmUp.contents(alive)
	}
	if err != nil {
		stop()
		return "", nil, fmt.Errorf("starting moto_server: %w\n%s", err, output)
	}
	return url, stop, nil
}

// An account is an empty AWS account in moto, behind a fault proxy of its own.
type account struct {
	*faultproxy.Proxy
	truth *awsclient.Clients // they meet no faults
}

var accounts atomic.Int64

func openAccount(motoURL string) *account {
	id := strconv.FormatInt(100_000_000_000+accounts.Add(1), 10)
	proxy := faultproxy.Start(motoURL, http.Header{"X-Moto-Account-Id": {id}})
	return &account{Proxy: proxy, truth: awsclient.New(proxy.FaultlessURL(), aws.NopRetryer{})}
}

// contents returns everything in the account. A key cannot be deleted at once,
// so one whose deletion is scheduled counts as gone.
func (a *account) contents(ctx context.Context) (inventory, error) {
	keys, keysErr := a.truth.KMS.ListKeys(ctx, nil)
	roles, rolesErr := a.truth.IAM.ListRoles(ctx, nil)
	buckets, bucketsErr := a.truth.S3.ListBuckets(ctx, nil)
	if err := errors.Join(keysErr, rolesErr, bucketsErr); err != nil {
		return nil, err
	}
	names := inventory{}
	for _, key := range keys.Keys {
		out, err := a.truth.KMS.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: key.KeyId})
		if err != nil {
			return nil, err
		}
		if out.KeyMetadata.KeyState != types.KeyStatePendingDeletion {
			names[*key.KeyId] = aws.ToString(out.KeyMetadata.Description)
		}
	}
	for _, role := range roles.Roles {
		names[*role.RoleName] = *role.RoleName
	}
	for _, bucket := range buckets.Buckets {
		names[*bucket.Name] = *bucket.Name
	}
	return names, nil
}
