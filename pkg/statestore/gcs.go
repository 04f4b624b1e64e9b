package statestore

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"

	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
)

// gcsEndpoint is the variable that Google's own clients take for a stand-in.
const gcsEndpoint = "STORAGE_EMULATOR_HOST"

type gcsBucket struct {
	location
	objects *storage.ObjectsService
}

func openGCS(ctx context.Context, at location) (backend, error) {
	endpoint, err := parseEndpoint(gcsEndpoint, cmp.Or(os.Getenv(gcsEndpoint), "https://storage.googleapis.com"), "http")
	if err != nil {
		return nil, err
	}
	client, err := gcpclient.New(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	service, err := storage.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(endpoint+"/storage/v1/"))
	if err != nil {
		return nil, err
	}
	return &gcsBucket{at, service.Objects}, nil
}

func (b *gcsBucket) list(ctx context.Context, dir string) (listing, error) {
	prefix := b.root + dir
	return listPages(prefix, func(token string) (page, error) {
		call := b.objects.List(b.bucket).Prefix(prefix).Delimiter("/").Context(ctx)
		if token != "" {
			call.PageToken(token)
		}
		return gcpclient.Call(ctx, "storage.objects.list", gcpclient.Transient, func() (page, error) {
			reply, err := call.Do()
			if err != nil {
				return page{}, err
			}
			return pageOfObjects(reply)
		})
	})
}

func pageOfObjects(reply *storage.Objects) (page, error) {
	// An empty listing has nothing but its kind to tell it from a proxy's JSON.
	if reply.Kind != "storage#objects" {
		return page{}, gcpclient.ErrNotGoogles
	}
	got := page{listing: listing{dirs: reply.Prefixes}, next: reply.NextPageToken}
	for _, object := range reply.Items {
		if object == nil {
			return page{}, gcpclient.ErrNotGoogles
		}
		got.files = append(got.files, entry{object.Name, int64(object.Size)})
	}
	return got, nil
}

func (b *gcsBucket) fetch(ctx context.Context, path string, size int64) ([]byte, error) {
	content, err := gcpclient.Call(ctx, "storage.objects.get", gcpclient.Transient, func() ([]byte, error) {
		reply, err := b.objects.Get(b.bucket, b.root+path).Context(ctx).Download()
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		return io.ReadAll(io.LimitReader(reply.Body, size+1))
	})
	if gcpclient.Status(err) == http.StatusNotFound {
		return nil, errNotAsListed
	}
	return content, err
}
