package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// serverSettings are passed on the command line, so that a new version of checkup also applies them to an existing
// cluster. fsync, synchronous_commit and full_page_writes remain at their default value, on.
var serverSettings = []string{
	"cluster_name=checkup",
	"listen_addresses=",
	"port=" + port,
	"unix_socket_directories=" + socketDirectorySetting,
	"unix_socket_permissions=0700",
	"max_connections=250",

	// The workload is bulk writes and short queries, without replication.
	"shared_buffers=256MB",
	"wal_buffers=4MB",
	"max_wal_size=2GB",
	"wal_level=minimal",
	"max_wal_senders=0",
	"max_logical_replication_workers=0",
	"work_mem=32MB",
	"random_page_cost=1.1",
	"jit=off",
	"update_process_title=off",

	// A recycled WAL file would retain text that has been pruned.
	"wal_recycle=off",
	"wal_init_zero=off",

	// An ERROR message can quote a value, so it must not be logged. In log_min_messages, LOG ranks above ERROR.
	"log_min_messages=log",
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
	"log_checkpoints=off",
}

// startServer starts the server that findBinDirectory finds for configuredBin, and first creates its data directory if
// necessary. The caller must hold serverLock, which the server inherits. The returned channel receives the result of
// the server's exit.
func (c cluster) startServer(ctx context.Context, configuredBin string, serverLock *os.File) (<-chan error, error) {
	dataVersion, err := c.readDataVersion()
	if err != nil {
		return nil, err
	}
	binDirectory, err := findBinDirectory(ctx, configuredBin, dataVersion)
	if err != nil {
		return nil, err
	}
	account, err := c.resolveAccount()
	if err != nil {
		return nil, err
	}
	launcher := launcher{cluster: c, binDirectory: binDirectory, account: account, serverLock: serverLock}
	if dataVersion == 0 {
		if err := launcher.createDataDirectory(); err != nil {
			return nil, fmt.Errorf("create the private Postgres: %w", err)
		}
	}
	if !c.readPostmasterStatus().isExternal {
		// Holding serverLock guarantees that the previous server has exited. Postgres would instead check the process
		// ID in these files, which may now belong to a zombie or an unrelated process.
		_ = os.Remove(c.getPath(dataDirectoryName, pidFileName))
		_ = os.Remove(c.getPath(dataDirectoryName, socketFileName+".lock"))
	}
	var args []string
	for _, setting := range serverSettings {
		args = append(args, "-c", setting)
	}
	exited, err := launcher.startProgram("postgres", dataDirectoryName, args...)
	if err != nil {
		return nil, fmt.Errorf("start the private Postgres: %w", err)
	}
	return exited, nil
}

// A launcher runs Postgres programs for a cluster.
type launcher struct {
	cluster
	binDirectory string
	// account is nil to run programs as the current user.
	account    *syscall.Credential
	serverLock *os.File
}

// createDataDirectory runs initdb in a staging directory and then renames it, so that the creation is atomic.
func (l launcher) createDataDirectory() error {
	stagingDirectory := l.getPath(stagingDirectoryName)
	if err := os.RemoveAll(stagingDirectory); err != nil {
		return err
	}
	exited, err := l.startProgram("initdb", stagingDirectoryName, "--username="+roleName, "--auth-local=trust",
		"--auth-host=reject", "--encoding=UTF8", "--locale=C", "--no-sync", "--no-instructions")
	if err != nil {
		return err
	}
	exitErr := <-exited
	if exitErr != nil {
		return l.newExitError("initdb failed", exitErr)
	}
	if err := syncTree(stagingDirectory); err != nil {
		return err
	}
	if err := os.Rename(stagingDirectory, l.getPath(dataDirectoryName)); err != nil {
		return err
	}
	return errors.Join(syncPath(l.directory), syncPath(filepath.Dir(l.directory)))
}

// startProgram starts program with args, and with -D set to the cluster's subdirectory called dataName. The process
// runs in its own session, and inherits neither the caller's environment, which contains secrets, nor the caller's
// pipes. The returned channel receives the process's exit result.
func (l launcher) startProgram(program, dataName string, args ...string) (<-chan error, error) {
	directoryFile, err := os.Open(l.directory)
	if err != nil {
		return nil, err
	}
	defer directoryFile.Close()
	logFile, err := l.rotateLogFile()
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	clusterPath := l.directory
	if l.account != nil && supportsDescriptorPaths() {
		clusterPath = inheritedDirectoryPath
	}
	args = append([]string{"-D", filepath.Join(clusterPath, dataName)}, args...)
	cmd := exec.Command(filepath.Join(l.binDirectory, program), args...)
	cmd.Dir = "/"
	cmd.Env = buildMinimalEnviron()
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	// Each nil entry closes that descriptor in the child, in case this process inherited it from its own parent.
	closedDescriptors := make([]*os.File, findMaxDescriptor())
	cmd.ExtraFiles = append([]*os.File{directoryFile, l.serverLock}, closedDescriptors...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: l.account}
	if err := cmd.Start(); err != nil {
		if l.account != nil {
			return nil, fmt.Errorf("%w: Postgres cannot run as root, so user %d needs permission to execute it; "+
				"install it outside root's directories, or run checkup as a non-root user", err, l.account.Uid)
		}
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

// rotateLogFile renames any existing log to server.log.old and creates a new one.
func (c cluster) rotateLogFile() (*os.File, error) {
	logPath := c.getPath(logFileName)
	_ = os.Rename(logPath, logPath+".old")
	return os.OpenFile(logPath, os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, 0o644)
}

func buildMinimalEnviron() []string {
	environ := []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if libraryPath, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		environ = append(environ, "LD_LIBRARY_PATH="+libraryPath)
	}
	return environ
}

// findMaxDescriptor returns the highest open file descriptor of this process.
func findMaxDescriptor() int {
	entries, _ := os.ReadDir("/dev/fd")
	maxDescriptor := 0
	for _, entry := range entries {
		descriptor, _ := strconv.Atoi(entry.Name())
		maxDescriptor = max(maxDescriptor, descriptor)
	}
	return maxDescriptor
}

// syncTree syncs the files under directory concurrently, so that they share the file system's journal commits. initdb
// would sync about 1,000 small files sequentially.
func syncTree(directory string) error {
	const maxConcurrentSyncs = 32
	var group errgroup.Group
	group.SetLimit(maxConcurrentSyncs)
	walkErr := filepath.WalkDir(directory, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			group.Go(func() error { return syncPath(path) })
		}
		return err
	})
	return errors.Join(walkErr, group.Wait())
}

// syncPath calls fsync on path directly, as Postgres does. On macOS, File.Sync would also flush the drive's cache each
// time.
func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Fsync(int(file.Fd())); err != nil {
		return &fs.PathError{Op: "fsync", Path: path, Err: err}
	}
	return nil
}
