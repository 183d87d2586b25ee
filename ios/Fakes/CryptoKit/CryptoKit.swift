// A fake CryptoKit for Linux, implemented with sha256sum from coreutils.

import Foundation

public enum SHA256 {
  public struct Digest: Sequence {
    let bytes: [UInt8]
    public func makeIterator() -> IndexingIterator<[UInt8]> { bytes.makeIterator() }
  }

  public static func hash(data: some DataProtocol) -> Digest {
    let (process, input, output) = (Process(), Pipe(), Pipe())
    process.executableURL = URL(fileURLWithPath: "/usr/bin/sha256sum")
    (process.standardInput, process.standardOutput) = (input, output)
    do {
      try process.run()
      try input.fileHandleForWriting.write(contentsOf: data)
      try input.fileHandleForWriting.close()
    } catch {
      fatalError("sha256sum failed: \(error)")
    }
    let hex = String(decoding: output.fileHandleForReading.readDataToEndOfFile(), as: UTF8.self)
    return Digest(bytes: (0..<32).compactMap { UInt8(hex.dropFirst(2 * $0).prefix(2), radix: 16) })
  }
}
