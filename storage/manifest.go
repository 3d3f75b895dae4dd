package storage

import (
	"encoding/binary"
	"hash/crc32"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"google.golang.org/protobuf/proto"

	"kairan/storage/durable"
)

// manifestHeader names the version of Badger's format that we write.
const manifestHeader = "Bdgr\x00\x00\x00\x08"

// A manifest gives the level of each table, by its ID.
type manifest map[uint64]int

// readManifest reads a manifest that nobody is writing.
func readManifest(dir, name string) (manifest, error) {
	path := filepath.Join(dir, name)
	file, err := openNeeded(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	parsed, size, err := badger.ReplayManifestFile(file, 0, badger.Options{})
	if err != nil {
		return nil, damaged(path, "%v", err)
	} else if size != info.Size() || size == int64(len(manifestHeader)) {
		return nil, damaged(path, "it is cut short")
	}
	m := manifest{}
	for id, table := range parsed.Tables {
		m[id] = int(table.Level)
	}
	return m, nil
}

func (m manifest) write(dir, name string) error {
	var set pb.ManifestChangeSet
	for id, level := range m {
		set.Changes = append(set.Changes, &pb.ManifestChange{Op: pb.ManifestChange_CREATE, Id: id, Level: uint32(level)})
	}
	body, err := proto.Marshal(&set)
	if err != nil {
		return err
	}
	content := binary.BigEndian.AppendUint32([]byte(manifestHeader), uint32(len(body)))
	content = binary.BigEndian.AppendUint32(content, crc32.Checksum(body, castagnoli))
	return durable.WriteFile(filepath.Join(dir, name), append(content, body...))
}
