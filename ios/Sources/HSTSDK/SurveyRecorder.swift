import Foundation

/// Appends scans to the CSV `file` for `hstsdk train`. Each scan is synced to disk. Thread-safe.
public final class SurveyRecorder: @unchecked Sendable {
  public let file: URL
  private let deviceCell: String
  private let lock = NSLock()
  private var currentPlace: SurveyPlace?

  /// The ground-truth position of the next scans. Set it at each survey point, and to nil between.
  public var place: SurveyPlace? {
    get { lock.withLock { currentPlace } }
    set { lock.withLock { currentPlace = newValue } }
  }

  /// Creates a recorder for `file`. `device` defaults to the hardware model, such as `iPhone15 2`.
  public init(file: URL, device: String? = nil) {
    self.file = file
    // The last cell never needs quotes, so a row that a crash truncates in this cell remains valid.
    self.deviceCell = (device ?? readHardwareModel()).split(separator: #/[^A-Za-z0-9.]+/#)
      .joined(separator: " ")
  }

  /// Appends `scan` (RSSI in dBm by id). Returns false without a valid reading or a `place`.
  @discardableResult public func record(_ scan: [String: Double]) throws -> Bool {
    // Sort by descending RSSI, so that a truncated scan keeps its most informative readings.
    let readings = normalizeScan(scan).filter { $0.value <= -1 && !hasControlCharacter($0.key) }
      .sorted { $0.value > $1.value }
    guard let place, !readings.isEmpty else { return false }
    // The prefix prevents spreadsheets from parsing the id as a number.
    let scanID = "s" + UUID().uuidString.suffix(12).lowercased()
    var scanCells = [scanID, String(Int64(Date().timeIntervalSince1970 * 1000))]
    scanCells += [formatCell(place.building), formatCell(place.floor)]
    scanCells += [formatCell(place.x), formatCell(place.y)]
    let rows = readings.map { scanCells + [formatCell($0.key), formatCell($0.value), deviceCell] }
    try SurveyFile.appendRows(rows.map { $0.joined(separator: ",") }, to: file)
    return true
  }
}

// Match Unicode scalars, as CSV readers do: a combining mark changes the Character before it.
private let formulaPrefixRegex = #/'*[-=+@]/#.matchingSemantics(.unicodeScalar)
private let numberRegex = #/-?[0-9]+(?:\.[0-9]+)?/#

private func formatCell(_ text: String) -> String {
  var cell = text.trimmingCharacters(in: .whitespaces)
  if cell.prefixMatch(of: formulaPrefixRegex) != nil && cell.wholeMatch(of: numberRegex) == nil {
    cell = "'" + cell
  }
  guard cell.utf8.contains(where: ",;\"".utf8.contains) else { return cell }
  return "\"" + cell.unicodeScalars.map { $0 == "\"" ? "\"\"" : String($0) }.joined() + "\""
}

/// Formats `value` with a decimal point in every locale.
private func formatCell(_ value: Double) -> String {
  value == value.rounded() ? String(Int(value)) : String(value)
}

private func readHardwareModel() -> String {
  var systemInfo = utsname()
  uname(&systemInfo)
  let machineBytes = withUnsafeBytes(of: systemInfo.machine) { Array($0) }
  return String(decoding: machineBytes.prefix { $0 != 0 }, as: UTF8.self)
}
