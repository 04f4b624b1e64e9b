// Command dist builds the release archives and their checksums. Run it from the repository's root.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	version := flag.String("version", "dev", "the version to stamp")
	out := flag.String("out", "dist", "the directory for the archives")
	platforms := flag.String("platforms", "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64", "OS/ARCH pairs")
	flag.Parse()
	if err := release(*version, *out, strings.Fields(*platforms)); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(version, out string, platforms []string) error {
	stage, err := os.MkdirTemp("", "dnsctl-dist")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := errors.Join(os.MkdirAll(out, 0o755), stageShared(stage)); err != nil {
		return err
	}

	var checksums strings.Builder
	for _, platform := range platforms {
		name, archive, err := build(stage, version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Printf("%s  %.1f MB\n", name, float64(len(archive))/1e6)
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(checksums.String()), 0o644)
}

// stageShared lays out what every archive holds beside the binary.
func stageShared(stage string) error {
	for _, dir := range []string{"docs", "examples", "schema"} {
		if err := os.CopyFS(filepath.Join(stage, dir), os.DirFS(dir)); err != nil {
			return err
		}
	}
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(stage, "README.md"), readme, 0o644); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(stage, "completions"), 0o755); err != nil {
		return err
	}
	completions := map[string]string{"bash": "dnsctl.bash", "zsh": "_dnsctl", "fish": "dnsctl.fish", "powershell": "dnsctl.ps1"}
	for shell, file := range completions {
		script, err := goCommand("run", "./cmd/dnsctl", "completion", shell).Output()
		if err := errors.Join(err, os.WriteFile(filepath.Join(stage, "completions", file), script, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	return cmd
}

func build(stage, version, platform string) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	binary, extension, pack := filepath.Join(stage, "dnsctl"), "tar.gz", packTar
	if goos == "windows" {
		binary, extension, pack = binary+".exe", "zip", packZip
	}
	linking := "-s -w -X main.version=" + version
	compile := goCommand("build", "-tags", "grpcnotrace", "-trimpath", "-ldflags", linking, "-o", binary, "./cmd/dnsctl")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	err = errors.Join(pack(&packed, os.DirFS(stage)), os.Remove(binary))
	return fmt.Sprintf("dnsctl_%s_%s_%s.%s", version, goos, goarch, extension), packed.Bytes(), err
}

func packTar(into *bytes.Buffer, files fs.FS) error {
	compressed := gzip.NewWriter(into)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(into *bytes.Buffer, files fs.FS) error {
	archive := zip.NewWriter(into)
	return errors.Join(archive.AddFS(files), archive.Close())
}
