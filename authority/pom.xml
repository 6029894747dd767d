<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.keelson</groupId>
    <artifactId>keelson</artifactId>
    <version>0.3.0-SNAPSHOT</version>
  </parent>
  <artifactId>keelson-authority</artifactId>
  <description>Pure decisions: quorums, election, membership, retirement and placement</description>

  <!-- Annotations only, for the schemas that crds generates. -->
  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-annotations</artifactId>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>generator-annotations</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
