//! Any bytes are refused, or give an archive that can be read and written again.
#![no_main]

use std::io::{Cursor, Write};

use webtest_format::{Archive, Encoding, Packing, Snapshot, Tile};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

// A zip's checksums stop most mutations, so the input also stands for each thing that is inside one.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(if bytes.starts_with(b"{") { zip_with_index(bytes) } else { bytes.to_vec() });
    Snapshot::decode(bytes).inspect(walk);
    let mut archive = Archive::default();
    let image = archive.add_blob(bytes.to_vec());
    let _ = archive.strips([&Tile { top: 0, height: 8, image, encoding: Encoding::Bands { width: 8 } }]);
});

fn read(zip: Vec<u8>) {
    let Ok(archive) = Archive::from_bytes(zip) else { return };
    for digest in archive.test.digests() {
        archive.snapshot(digest).ok().inspect(walk);
    }
    for stored in archive.test.baselines.iter().flat_map(|baseline| &baseline.snapshots) {
        let _ = archive.strips(&stored.screenshot);
    }
    if let Ok(written) = archive.to_bytes(Packing::Plain) {
        let again = Archive::from_bytes(written).expect("what was written can be read");
        assert!(again.test.digests().eq(archive.test.digests()));
    }
}

fn walk(snapshot: &Snapshot) {
    for it in &snapshot.boxes {
        let parent = &snapshot.boxes[it.parent as usize];
        std::hint::black_box((
            snapshot.str(parent.tag),
            snapshot.fragments_of(it),
            snapshot.style_of(it, "top"),
        ));
    }
}

fn zip_with_index(index: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("test.json", SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored))
        .unwrap();
    zip.write_all(index).unwrap();
    zip.finish().unwrap().into_inner()
}
