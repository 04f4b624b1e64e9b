package rfc2136

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/plainfile"
)

// No error in this file quotes the key file, since any word of a malformed one may be the secret.

const maxKeyFile = 64 << 10

// key is a TSIG key. Its secret is in base64.
type key struct{ name, algorithm, secret string }

var errKeyForm = errors.New(`it is not of the form key "NAME" { algorithm hmac-sha256; secret "BASE64"; }; which tsig-keygen writes`)

func readKey(path string) (key, error) {
	file, err := plainfile.Open(path)
	if err != nil {
		return key{}, withoutPath(err)
	}
	defer func() { _ = file.Close() }() // It was only read.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxKeyFile+1))
	if err != nil {
		return key{}, withoutPath(err)
	}
	if len(text) > maxKeyFile {
		return key{}, fmt.Errorf("it is larger than %d KiB", maxKeyFile>>10)
	}
	return parseKey(string(text))
}

func withoutPath(err error) error {
	if errors.Is(err, plainfile.ErrSpecial) {
		return fmt.Errorf("it is %w", plainfile.ErrSpecial)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%w; give the path of a readable file, and not the key itself", pathErr.Err)
	}
	return err
}

// token is one of named.conf: a comment in any of its three styles, a quoted string, a word, or any other character.
var token = regexp.MustCompile(`(?s)(#[^\r\n]*|//[^\r\n]*|/\*.*?\*/)|"[^"]*"|[^\s{};"#]+|\S`)

func tokens(text string) []string {
	var words []string
	for _, match := range token.FindAllStringSubmatch(text, -1) {
		if isComment := match[1] != ""; !isComment {
			words = append(words, match[0])
		}
	}
	return words
}

func unquote(word string) string { return strings.Trim(word, `"`) }

func parseKey(text string) (key, error) {
	words := tokens(text)
	if len(words) == 0 {
		return key{}, errors.New("it holds no key; tsig-keygen NAME writes one")
	}
	end := slices.Index(words, "}")
	if end < 3 || !strings.EqualFold(words[0], "key") || words[2] != "{" {
		return key{}, errKeyForm
	}
	if slices.ContainsFunc(words[end+1:], func(word string) bool { return word != ";" }) {
		return key{}, errors.New("it goes on after its first key; give a file with only the key to use")
	}

	fields := map[string]string{}
	for field := range slices.Chunk(words[3:end], 3) {
		if len(field) < 3 || field[2] != ";" {
			return key{}, errKeyForm
		}
		fields[strings.ToLower(field[0])] = unquote(field[1])
	}
	algorithm, hasAlgorithm := fields["algorithm"]
	secret, hasSecret := fields["secret"]
	if !hasAlgorithm || !hasSecret || len(words[3:end]) != 6 {
		return key{}, errKeyForm
	}
	return newKey(unquote(words[1]), algorithm, secret)
}

func newKey(name, algorithm, secret string) (key, error) {
	name, err := dnsname.Parse(name)
	if err != nil {
		return key{}, errors.New("the key's name is not a DNS name")
	}
	algorithm = dnsname.Canonical(algorithm)
	if !slices.Contains([]string{"hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"}, algorithm) {
		return key{}, errors.New("its algorithm is not hmac-sha1, -sha224, -sha256, -sha384 or -sha512; " +
			"tsig-keygen -a hmac-sha256 NAME makes a new key")
	}
	// BIND's older tools break a long secret with a space.
	secret = strings.Join(strings.Fields(secret), "")
	if raw, err := base64.StdEncoding.DecodeString(secret); err != nil || len(raw) == 0 {
		return key{}, errors.New("its secret is empty, or is not base64")
	}
	return key{name: name, algorithm: algorithm, secret: secret}, nil
}
