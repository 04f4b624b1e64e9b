package statestore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// location is a store's URL. As in kops, its path is taken as it is written, with no escapes.
type location struct {
	scheme, bucket string
	// root is a directory or a prefix of keys. It is empty or ends in a slash.
	root string
}

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// parseLocation does not quote what it refuses, which may hold a password or a signature.
func parseLocation(text string) (location, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	at := location{scheme: strings.ToLower(scheme)}
	switch {
	case at.scheme == "file" && rest != "":
		at.root = strings.TrimSuffix(path.Clean(filepath.ToSlash(rest)), "/") + "/"
	case at.scheme == "s3" || at.scheme == "gs":
		bucket, prefix, _ := strings.Cut(rest, "/")
		if !bucketName.MatchString(bucket) || strings.ContainsAny(prefix, "?#@") {
			return at, fmt.Errorf("a state store's URL is %s://BUCKET[/PREFIX], with no user, password or options", at.scheme)
		}
		at.bucket, at.root = bucket, strings.TrimLeft(path.Clean("/"+prefix)+"/", "/")
	default:
		return at, errors.New("a state store's URL is s3://BUCKET[/PREFIX], gs://BUCKET[/PREFIX] or file://DIR")
	}
	if at.isAmongKeys() {
		return at, fmt.Errorf("%s is where a cluster keeps its keys, and is not read; the store is above the cluster", at.url(""))
	}
	return at, nil
}

// isAmongKeys is false for a path such as /run/secrets/kops, where no cluster's name comes first.
func (l location) isAmongKeys() bool {
	parts := strings.Split(l.root, "/")
	for i, part := range parts[1:] {
		if isPrivate(part) && strings.Contains(parts[i], ".") && !isHidden(parts[i]) {
			return true
		}
	}
	return false
}

// url names a path of the store in messages.
func (l location) url(path string) string {
	if l.bucket == "" {
		return "file://" + l.root + path
	}
	return l.scheme + "://" + l.bucket + "/" + l.root + path
}

func (l location) open(ctx context.Context) (backend, error) {
	switch l.scheme {
	case "s3":
		return openS3(ctx, l)
	case "gs":
		return openGCS(ctx, l)
	}
	return openDisk(l.root)
}

// parseEndpoint reads a variable's URL, or its bare host, which gets the scheme.
func parseEndpoint(variable, text, scheme string) (string, error) {
	if !strings.Contains(text, "://") {
		text = scheme + "://" + text
	}
	parsed, err := url.Parse(text)
	isWeb := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
	if !isWeb || parsed.User != nil || parsed.RawQuery != "" {
		return "", fmt.Errorf("%s must be http://HOST or https://HOST, with no user, password or options", variable)
	}
	return strings.TrimSuffix(text, "/"), nil
}
