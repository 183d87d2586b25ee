import Foundation

/// Appends rows to a survey. Neither a crash nor a full disk corrupts the existing rows.
enum SurveyFile {
  private static let header = "scan,timestamp,building,floor,x,y,id,rssi,device"
  private static let newline = UInt8(ascii: "\n")
  private static let lock = NSLock()  // Multiple recorders may share a file.

  static func appendRows(_ rows: [String], to file: URL) throws {
    lock.lock()
    defer { lock.unlock() }
    do {
      let handle = try openOrCreate(file)
      defer { try? handle.close() }
      guard try startsWithHeader(handle) else { throw SurveyError.notASurvey(file: file.path) }
      try repairLastLine(handle)
      let endOffset = try handle.seekToEnd()
      let lines = endOffset == 0 ? [header] + rows : rows
      do {
        try handle.write(contentsOf: Data(lines.map { $0 + "\n" }.joined().utf8))
        try handle.synchronize()
      } catch {
        try handle.truncate(atOffset: endOffset)
        throw error
      }
    } catch let error where !(error is SurveyError) {
      throw SurveyError.notSaved(file: file.path, cause: error.localizedDescription)
    }
  }

  private static func openOrCreate(_ file: URL) throws -> FileHandle {
    if !FileManager.default.fileExists(atPath: file.path) {
      try FileManager.default.createDirectory(
        at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
      try Data().write(to: file, options: .withoutOverwriting)
    }
    return try FileHandle(forUpdating: file)
  }

  /// Also accepts a header that a crash truncated or zero-padded, and a spreadsheet's BOM and CRLF.
  private static func startsWithHeader(_ handle: FileHandle) throws -> Bool {
    let prefix = try handle.read(upToCount: header.count + 8) ?? Data()
    let headerVariants = ["\n", "\r\n"].flatMap { [header + $0, "\u{FEFF}" + header + $0] }
    if headerVariants.contains(where: { prefix.starts(with: $0.utf8) }) { return true }
    let matchingByteCount = zip(prefix, header.utf8).prefix { $0 == $1 }.count
    try handle.seek(toOffset: UInt64(matchingByteCount))
    return try (handle.readToEnd() ?? Data()).allSatisfy { $0 == 0 }
  }

  /// Terminates an unterminated last line if it is a complete row, and removes it otherwise.
  private static func repairLastLine(_ handle: FileHandle) throws {
    var lineOffset = try handle.seekToEnd()
    while lineOffset > 0 {
      try handle.seek(toOffset: lineOffset - 1)
      if try handle.read(upToCount: 1) == Data([newline]) { break }
      lineOffset -= 1
    }
    try handle.seek(toOffset: lineOffset)
    let line = try handle.readToEnd() ?? Data()
    let segments = line.split(separator: UInt8(ascii: "\""), omittingEmptySubsequences: false)
    let unquotedBytes = segments.enumerated().filter { $0.offset % 2 == 0 }.flatMap(\.element)
    let commaCount = unquotedBytes.filter { $0 == UInt8(ascii: ",") }.count
    if lineOffset > 0 && !line.contains(0) && commaCount >= header.filter({ $0 == "," }).count {
      try handle.write(contentsOf: Data([newline]))
    } else {
      try handle.truncate(atOffset: lineOffset)
    }
  }
}
