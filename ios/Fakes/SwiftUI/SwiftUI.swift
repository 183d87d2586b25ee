// The subset of SwiftUI declarations that is required to type-check the example on Linux.

@MainActor public protocol View {
  associatedtype Body: View
  var body: Body { get }
}

extension View {
  public func task(@_inheritActorContext _ action: @escaping @Sendable () async -> Void)
    -> some View
  {
    self
  }
}

public struct Text: View {
  public init(_ content: some StringProtocol) {}
  public var body: Text { self }
}

@propertyWrapper public struct State<Value> {
  private let initialValue: Value
  public init(wrappedValue value: Value) { initialValue = value }
  public var wrappedValue: Value {
    get { initialValue }
    nonmutating set {}
  }
}
