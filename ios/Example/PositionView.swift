import HSTSDK
import SwiftUI

/// Shows the live position. Requires model.mlpackage in the app's target.
struct PositionView: View {
  @State private var text = "Scanning for beacons"

  var body: some View {
    Text(text).task { await trackPosition() }
  }

  @MainActor private func trackPosition() async {
    do {
      let localizer = try Localizer(named: "model")
      let tracker = try localizer.tracker()
      for await update in BeaconScanner(localizer: localizer).scans() {
        switch update {
        case .success(let scan): text = formatEstimate(try tracker.update(scan))
        case .failure(let problem): text = problem.localizedDescription
        }
      }
    } catch {
      text = error.localizedDescription
    }
  }

  private func formatEstimate(_ estimate: Estimate) -> String {
    switch estimate {
    case .ok(let position):
      "\(position.building), floor \(position.floor): \(Int(position.x)), \(Int(position.y))"
    case .empty: "No beacons detected"
    case .outside: "Outside the surveyed area"
    }
  }
}
