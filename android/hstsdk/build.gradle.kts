import org.jetbrains.kotlin.gradle.dsl.JvmTarget

plugins {
    id("com.android.library")
    id("org.jetbrains.kotlin.android")
    `maven-publish`
}

group = "org.hstsdk"
version = "0.2.0"

android {
    namespace = "org.hstsdk"
    compileSdk = 35
    defaultConfig {
        minSdk = 23
        testInstrumentationRunner = "androidx.test.runner.AndroidJUnitRunner"
    }
    testOptions.targetSdk = 35
    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_11
        targetCompatibility = JavaVersion.VERSION_11
    }
    // `make fixtures` generates the second directory.
    sourceSets["androidTest"].assets.srcDirs("../../tests/vectors", "../../build/fixtures/android")
    publishing { singleVariant("release") { withSourcesJar() } }
}

kotlin {
    compilerOptions.jvmTarget.set(JvmTarget.JVM_11)
}

dependencies {
    // Must match the version in pyproject.toml: a .pte is not guaranteed to load on an older runtime.
    implementation("org.pytorch:executorch-android:1.7.0")

    androidTestImplementation("androidx.test:runner:1.6.2")
    androidTestImplementation("junit:junit:4.13.2")
}

publishing.publications.register<MavenPublication>("release") {
    afterEvaluate { from(components["release"]) }
}
