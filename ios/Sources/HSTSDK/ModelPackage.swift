import CryptoKit
import Foundation

/// Verifies and returns the checksum of `package`. Core ML itself does not detect corrupt weights.
func verifyChecksum(ofPackage package: URL) throws -> String {
  let path = package.path
  let dataPath = package.appendingPathComponent("Data/com.apple.CoreML").path
  guard var spec = FileManager.default.contents(atPath: dataPath + "/model.mlmodel"),
    let prefixRange = spec.range(of: Data(#"{"format":"hstsdk","format_version":"#.utf8)),
    let header = String(decoding: spec[prefixRange.upperBound...].prefix(100), as: UTF8.self)
      .prefixMatch(of: #/([0-9]{1,9})(?:,"sha256":"([0-9a-f]{64}))?/#),
    let version = Int(header.1)
  else { throw ModelError.notAModel(file: path) }
  try Manifest.checkVersion(version, path: path)

  guard let checksum = header.2.map(String.init),
    let weights = FileManager.default.contents(atPath: dataPath + "/weights/weight.bin")
  else { throw ModelError.damaged(file: path) }
  let endIndex = prefixRange.upperBound + header.0.utf8.count
  spec.replaceSubrange(endIndex - 64..<endIndex, with: Data(String(repeating: "0", count: 64).utf8))
  guard computeSHA256(spec + weights) == checksum else { throw ModelError.damaged(file: path) }
  return checksum
}

func computeSHA256(_ content: Data) -> String {
  SHA256.hash(data: content).map { String(format: "%02x", $0) }.joined()
}
